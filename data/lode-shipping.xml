<!-- Invented for the demo. Nothing here is real. -->
<ead xmlns="urn:isbn:1-931666-22-9" xmlns:xlink="http://www.w3.org/1999/xlink">
  <eadheader><eadid url="https://saltmere.example/lode-shipping">LSC</eadid></eadheader>
  <archdesc level="fonds">
    <did>
      <unitid>LSC</unitid>
      <unittitle>Records of the Lode Shipping Company</unittitle>
      <unitdate>1866-1931</unitdate>
      <origination><corpname>Lode Shipping Company</corpname></origination>
      <physdesc>6 boxes</physdesc>
      <repository><corpname>Saltmere Town Archive (invented)</corpname></repository>
      <langmaterial><language>English</language></langmaterial>
    </did>
    <scopecontent><p>Letters from agents abroad, in several languages, and the logs of two ships.</p></scopecontent>
    <controlaccess><subject>Shipping</subject><subject>Timber trade</subject><geogname>Saltmere</geogname></controlaccess>
    <dsc>
      <c id="lsc-1" level="series">
        <did>
          <unitid>LSC/1</unitid>
          <unittitle>Correspondence</unittitle>
          <unitdate>1866-1931</unitdate>
          <langmaterial><language>English</language></langmaterial>
        </did>
        <c id="lsc-1-1" level="file">
          <did>
            <unitid>LSC/1/1</unitid>
            <unittitle>Lettres de l’agent à Fécamp sur les droits de port</unittitle>
            <unitdate>1871-1889</unitdate>
            <langmaterial><language>French</language></langmaterial>
          </did>
          <scopecontent><p>Prix du sel et du hareng ; réclamations contre les droits perçus à Saltmere.</p></scopecontent>
          <controlaccess><subject>Harbour dues</subject><geogname>Fécamp</geogname><genreform>Letters</genreform></controlaccess>
        </c>
        <c id="lsc-1-2" level="file">
          <did>
            <unitid>LSC/1/2</unitid>
            <unittitle>Briefe über Holzlieferungen aus Königsberg</unittitle>
            <unitdate>1880-1913</unitdate>
            <langmaterial><language>German</language></langmaterial>
          </did>
          <scopecontent><p>Frachtbriefe, Maße und Rechnungen.</p></scopecontent>
          <controlaccess><subject>Timber trade</subject><geogname>Königsberg</geogname><genreform>Letters</genreform></controlaccess>
        </c>
        <c id="lsc-1-3" level="file">
          <did>
            <unitid>LSC/1/3</unitid>
            <unittitle>Brev fra Tromsø om sild og tørrfisk</unittitle>
            <unitdate>1902-1908</unitdate>
            <langmaterial><language>Norwegian</language></langmaterial>
          </did>
          <controlaccess><subject>Herring fisheries</subject><geogname>Tromsø</geogname><genreform>Letters</genreform></controlaccess>
        </c>
        <c id="lsc-1-4" level="file">
          <did>
            <unitid>LSC/1/4</unitid>
            <unittitle>Listy o wełnie z miasta Łódź</unittitle>
            <unitdate>1921-1931</unitdate>
            <langmaterial><language>Polish</language></langmaterial>
          </did>
          <controlaccess><subject>Wool trade</subject><geogname>Łódź</geogname><genreform>Letters</genreform></controlaccess>
        </c>
        <c id="lsc-1-5" level="item">
          <did>
            <unitid>LSC/1/5</unitid>
            <unittitle>إيصال رسوم ميناء الإسكندرية</unittitle>
            <unitdate>1909</unitdate>
            <langmaterial><language>Arabic</language></langmaterial>
          </did>
          <scopecontent><p>إيصال عن شحنة من القطن.</p></scopecontent>
          <controlaccess><subject>Harbour dues</subject><geogname>Alexandria</geogname><genreform>Receipts</genreform></controlaccess>
        </c>
        <c id="lsc-1-6" level="item">
          <did>
            <unitid>LSC/1/6</unitid>
            <unittitle>横浜港の入港許可証</unittitle>
            <unitdate>1911</unitdate>
            <langmaterial><language>Japanese</language></langmaterial>
          </did>
          <controlaccess><subject>Shipping</subject><geogname>Yokohama</geogname><genreform>Permits</genreform></controlaccess>
        </c>
      </c>
      <c id="lsc-2" level="series">
        <did>
          <unitid>LSC/2</unitid>
          <unittitle>Ships’ logs</unittitle>
          <unitdate>1884-1917</unitdate>
          <langmaterial><language>English</language></langmaterial>
        </did>
        <c id="lsc-2-1" level="item">
          <did>
            <unitid>LSC/2/1</unitid>
            <unittitle>Log of the schooner Curlew</unittitle>
            <unitdate>1884-1891</unitdate>
            <origination><corpname>Lode Shipping Company</corpname></origination>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <scopecontent><p>Baltic voyages with coal outward and timber home.</p></scopecontent>
          <controlaccess><subject>Timber trade</subject><genreform>Logbooks</genreform></controlaccess>
        </c>
        <c id="lsc-2-2" level="item">
          <did>
            <unitid>LSC/2/2</unitid>
            <unittitle>Log of the steamer Marigold</unittitle>
            <unitdate>1906-1917</unitdate>
            <origination><corpname>Lode Shipping Company</corpname></origination>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <scopecontent><p>Ends with her sinking by a mine off Gull Point.</p></scopecontent>
          <controlaccess><subject>Shipwrecks</subject><geogname>Gull Point</geogname><genreform>Logbooks</genreform></controlaccess>
        </c>
      </c>
    </dsc>
  </archdesc>
</ead>
