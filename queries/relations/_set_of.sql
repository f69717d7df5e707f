-- title: The file set in which a position stands

($event_id >> 43) << 43;
