-- title: The file in which a position stands

internal.set_of($event_id) + ($event_id & 7);
