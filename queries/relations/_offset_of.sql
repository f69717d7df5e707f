-- title: The byte offset of a position within its file

($event_id - internal.set_of($event_id)) >> 3;
