"""One function for each route. It gathers the page's data, which is also the page's JSON."""
