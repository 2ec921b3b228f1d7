<?xml version="1.0" encoding="UTF-8"?>
<!-- A lost message is sent again only after its writer's next heartbeat, which by default is 3 s away. -->
<profiles xmlns="http://www.eprosima.com">
  <data_writer profile_name="quick_repair" is_default_profile="true">
    <times>
      <heartbeatPeriod>
        <sec>0</sec>
        <nanosec>100000000</nanosec>
      </heartbeatPeriod>
    </times>
  </data_writer>
</profiles>
