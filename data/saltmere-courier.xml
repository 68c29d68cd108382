<!-- Invented for the demo. Nothing here is real. -->
<ead xmlns="urn:isbn:1-931666-22-9" xmlns:xlink="http://www.w3.org/1999/xlink">
  <eadheader><eadid url="https://saltmere.example/saltmere-courier">SC</eadid></eadheader>
  <archdesc level="collection">
    <did>
      <unitid>SC</unitid>
      <unittitle>The Saltmere Courier</unittitle>
      <unitdate>1897-1898</unitdate>
      <origination><corpname>Saltmere Courier</corpname></origination>
      <repository><corpname>Saltmere Town Archive (invented)</corpname></repository>
      <langmaterial><language>English</language></langmaterial>
    </did>
    <scopecontent><p>Surviving issues of the town’s weekly newspaper.</p></scopecontent>
    <controlaccess><subject>Newspapers</subject><geogname>Saltmere</geogname></controlaccess>
    <dsc>
      <c id="sc-1" level="item">
        <did>
          <unitid>SC/1</unitid>
          <unittitle>The Saltmere Courier, 3 December 1897</unittitle>
          <unitdate>3 December 1897</unitdate>
          <origination><corpname>Saltmere Courier</corpname></origination>
          <langmaterial><language>English</language></langmaterial>
          <dao xlink:href="{origin}/files/courier-1897-12-03.pdf"/>
        </did>
        <userestrict><p>Public Domain</p></userestrict>
        <controlaccess><genreform>Newspapers</genreform></controlaccess>
      </c>
      <c id="sc-2" level="item">
        <did>
          <unitid>SC/2</unitid>
          <unittitle>The Saltmere Courier, 11 March 1898</unittitle>
          <unitdate>11 March 1898</unitdate>
          <origination><corpname>Saltmere Courier</corpname></origination>
          <langmaterial><language>English</language></langmaterial>
          <dao xlink:href="{origin}/files/courier-1898-03-11.pdf"/>
        </did>
        <userestrict><p>Public Domain</p></userestrict>
        <controlaccess><genreform>Newspapers</genreform></controlaccess>
      </c>
    </dsc>
  </archdesc>
</ead>
