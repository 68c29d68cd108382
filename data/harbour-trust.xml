<!-- Invented for the demo. Nothing here is real. -->
<ead xmlns="urn:isbn:1-931666-22-9" xmlns:xlink="http://www.w3.org/1999/xlink">
  <eadheader><eadid url="https://saltmere.example/harbour-trust">SHT</eadid></eadheader>
  <archdesc level="fonds">
    <did>
      <unitid>SHT</unitid>
      <unittitle>Records of the Saltmere Harbour Trust</unittitle>
      <unitdate>1838-1962</unitdate>
      <origination><corpname>Saltmere Harbour Trust</corpname></origination>
      <physdesc>41 volumes, 12 boxes</physdesc>
      <repository><corpname>Saltmere Town Archive (invented)</corpname></repository>
      <langmaterial><language>English</language></langmaterial>
    </did>
    <scopecontent><p>Minutes, accounts, correspondence, plans and photographs of the body that built and ran the harbour of Saltmere. The collection is open for research.</p></scopecontent>
    <bioghist><p>The Trust was formed in 1838 to build a pier at the mouth of the Lode. It levied harbour dues on every vessel and cargo until the borough took over the port in 1962.</p></bioghist>
    <controlaccess><subject>Harbours</subject><subject>Shipping</subject><geogname>Saltmere</geogname></controlaccess>
    <dsc>
      <c id="sht-1" level="series">
        <did>
          <unitid>SHT/1</unitid>
          <unittitle>Minutes</unittitle>
          <unitdate>1838-1962</unitdate>
          <origination><corpname>Saltmere Harbour Trust</corpname></origination>
          <langmaterial><language>English</language></langmaterial>
        </did>
        <scopecontent><p>Signed minutes of the monthly meetings of the trustees.</p></scopecontent>
        <c id="sht-1-1" level="item">
          <did>
            <unitid>SHT/1/1</unitid>
            <unittitle>Minute book, volume 1</unittitle>
            <unitdate>1838-1861</unitdate>
            <origination><corpname>Saltmere Harbour Trust</corpname></origination>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <scopecontent><p>Covers the building of the north pier and the first table of dues.</p></scopecontent>
          <controlaccess><subject>Piers</subject><genreform>Minutes</genreform></controlaccess>
        </c>
        <c id="sht-1-2" level="item">
          <did>
            <unitid>SHT/1/2</unitid>
            <unittitle>Minute book, volume 2</unittitle>
            <unitdate>1861-1899</unitdate>
            <origination><corpname>Saltmere Harbour Trust</corpname></origination>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <scopecontent><p>Covers the coming of the railway, the herring boom and the loss of the dredger Perseverance.</p></scopecontent>
          <controlaccess><subject>Dredging</subject><subject>Herring fisheries</subject><genreform>Minutes</genreform></controlaccess>
        </c>
        <c id="sht-1-3" level="item">
          <did>
            <unitid>SHT/1/3</unitid>
            <unittitle>Annual report of the trustees</unittitle>
            <unitdate>1898</unitdate>
            <origination><corpname>Saltmere Harbour Trust</corpname></origination>
            <langmaterial><language>English</language></langmaterial>
            <dao xlink:href="{origin}/files/annual-report-1898.pdf"/>
          </did>
          <scopecontent><p>Printed report with accounts, and an account of the great gale.</p></scopecontent>
          <userestrict><p>Public Domain</p></userestrict>
          <controlaccess><subject>Storms</subject><subject>Harbours</subject><genreform>Reports</genreform></controlaccess>
        </c>
      </c>
      <c id="sht-2" level="series">
        <did>
          <unitid>SHT/2</unitid>
          <unittitle>Finance</unittitle>
          <unitdate>1840-1958</unitdate>
          <origination><corpname>Saltmere Harbour Trust</corpname></origination>
          <langmaterial><language>English</language></langmaterial>
        </did>
        <c id="sht-2-1" level="item">
          <did>
            <unitid>SHT/2/1</unitid>
            <unittitle>Schedule of harbour dues</unittitle>
            <unitdate>1874</unitdate>
            <origination><corpname>Saltmere Harbour Trust</corpname></origination>
            <langmaterial><language>English</language></langmaterial>
            <dao xlink:href="{origin}/files/harbour-dues-1874.pdf"/>
          </did>
          <scopecontent><p>Printed notice of the rates charged on vessels, coal, timber, salt and herring.</p></scopecontent>
          <userestrict><p>Public Domain</p></userestrict>
          <controlaccess><subject>Harbour dues</subject><subject>Tolls</subject><genreform>Notices</genreform></controlaccess>
        </c>
        <c id="sht-2-2" level="item">
          <did>
            <unitid>SHT/2/2</unitid>
            <unittitle>Ledger of dues received</unittitle>
            <unitdate>1840-1888</unitdate>
            <origination><corpname>Saltmere Harbour Trust</corpname></origination>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <scopecontent><p>Gives each vessel’s name, master, port of origin, cargo and the sum paid.</p></scopecontent>
          <controlaccess><subject>Harbour dues</subject><subject>Shipping</subject><genreform>Ledgers</genreform></controlaccess>
        </c>
        <c id="sht-2-3" level="item">
          <did>
            <unitid>SHT/2/3</unitid>
            <unittitle>Ledger of dues received</unittitle>
            <unitdate>1889-1958</unitdate>
            <origination><corpname>Saltmere Harbour Trust</corpname></origination>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <controlaccess><subject>Harbour dues</subject><subject>Shipping</subject><genreform>Ledgers</genreform></controlaccess>
        </c>
        <c id="sht-2-4" level="file">
          <did>
            <unitid>SHT/2/4</unitid>
            <unittitle>Petition of the fishermen against the harbour dues</unittitle>
            <unitdate>[1875?]</unitdate>
            <origination><corpname>Saltmere Fishermen’s Society</corpname></origination>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <scopecontent><p>Signed or marked by 112 boat owners, who ask that herring be landed free in a poor season.</p></scopecontent>
          <controlaccess><subject>Harbour dues</subject><subject>Herring fisheries</subject><genreform>Petitions</genreform></controlaccess>
        </c>
      </c>
      <c id="sht-3" level="series">
        <did>
          <unitid>SHT/3</unitid>
          <unittitle>Correspondence</unittitle>
          <unitdate>1850-1939</unitdate>
          <origination><corpname>Saltmere Harbour Trust</corpname></origination>
          <langmaterial><language>English</language></langmaterial>
        </did>
        <c id="sht-3-1" level="file">
          <did>
            <unitid>SHT/3/1</unitid>
            <unittitle>Letters on the loss of the dredger Perseverance</unittitle>
            <unitdate>1897-1898</unitdate>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <scopecontent><p>With the insurers, the divers and the Board of Trade.</p></scopecontent>
          <controlaccess><subject>Dredging</subject><subject>Shipwrecks</subject><genreform>Letters</genreform></controlaccess>
        </c>
        <c id="sht-3-2" level="file">
          <did>
            <unitid>SHT/3/2</unitid>
            <unittitle>Letters on the lighthouse</unittitle>
            <unitdate>1880s</unitdate>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <controlaccess><subject>Lighthouses</subject><geogname>Gull Point</geogname><genreform>Letters</genreform></controlaccess>
        </c>
        <c id="sht-3-3" level="file">
          <did>
            <unitid>SHT/3/3</unitid>
            <unittitle>Quarantine</unittitle>
            <unitdate>1892</unitdate>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <scopecontent><p>Orders for vessels arriving from Hamburg during the cholera epidemic.</p></scopecontent>
          <controlaccess><subject>Public health</subject><geogname>Hamburg</geogname><genreform>Letters</genreform></controlaccess>
        </c>
      </c>
      <c id="sht-4" level="series">
        <did>
          <unitid>SHT/4</unitid>
          <unittitle>Plans and photographs</unittitle>
          <unitdate>1838-1950s</unitdate>
          <langmaterial><language>English</language></langmaterial>
        </did>
        <c id="sht-4-1" level="item">
          <did>
            <unitid>SHT/4/1</unitid>
            <unittitle>Plan of the proposed north pier</unittitle>
            <unitdate>1838</unitdate>
            <origination><corpname>Saltmere Harbour Trust</corpname></origination>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <scopecontent><p>Ink and colour wash on linen, with soundings at low water.</p></scopecontent>
          <controlaccess><subject>Piers</subject><genreform>Plans</genreform></controlaccess>
        </c>
        <c id="sht-4-2" level="item">
          <did>
            <unitid>SHT/4/2</unitid>
            <unittitle>The herring fleet in the inner basin</unittitle>
            <unitdate>ca. 1905</unitdate>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <userestrict><p>https://creativecommons.org/licenses/by/4.0/</p></userestrict>
          <controlaccess><subject>Herring fisheries</subject><genreform>Photographs</genreform></controlaccess>
        </c>
        <c id="sht-4-3" level="item">
          <did>
            <unitid>SHT/4/3</unitid>
            <unittitle>Women gutting herring on the quay</unittitle>
            <unitdate>191-?</unitdate>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <userestrict><p>https://creativecommons.org/licenses/by/4.0/</p></userestrict>
          <controlaccess><subject>Herring fisheries</subject><subject>Women workers</subject><genreform>Photographs</genreform></controlaccess>
        </c>
        <c id="sht-4-4" level="item">
          <did>
            <unitid>SHT/4/4</unitid>
            <unittitle>The north pier after the flood</unittitle>
            <unitdate>February 1953</unitdate>
            <langmaterial><language>English</language></langmaterial>
          </did>
          <controlaccess><subject>Storms</subject><subject>Piers</subject><genreform>Photographs</genreform></controlaccess>
        </c>
      </c>
    </dsc>
  </archdesc>
</ead>
