"""HTML and SVG: the pages of `serve`, and the reports of `--format html`."""
