"""The pages of `tfdbg-sql serve`, and the reports of `--format html`."""
