-- title: A device that held an eager tensor
-- like: internal.devices

SELECT run_id, device_id, device_name, wall_time, event_step
FROM internal.devices;
