-- title: A device that held an eager tensor
-- column: device_id | Its number within the file set.
-- column: device_name | Its full name.

SELECT run_id, device_id, device_name, wall_time, event_step
FROM internal.devices;
