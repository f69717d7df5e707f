-- title: The one name of each device id of each file set

SELECT run_id, internal.set_of(event_id) AS set_id, device_id,
       arg_min(device_name, event_id) AS device_name
FROM internal.devices
GROUP BY ALL;
