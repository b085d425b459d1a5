<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS's default buffers are smaller than one raw image, so a busy machine loses frames. This
  profile receives over UDP into 4 MB, from this host and from others. It needs
  net.core.rmem_max of at least 4194304. The nodes load it unless you name a profile of your own.
-->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>udp_for_images</transport_id>
        <type>UDPv4</type>
        <sendBufferSize>4194304</sendBufferSize>
        <receiveBufferSize>4194304</receiveBufferSize>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="action_understanding" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>udp_for_images</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
        <defaultUnicastLocatorList>
          <locator>
            <udpv4/>
          </locator>
        </defaultUnicastLocatorList>
      </rtps>
    </participant>
  </profiles>
</dds>
