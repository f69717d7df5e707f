# Each target sets up what it needs, in folders that git ignores. Only Python 3.11+ is assumed.
PYTHON ?= python3
DEMO := .venv-demo
DEV := .venv
LOWEST := .venv-lowest
# The oldest DuckDB that must open a warehouse. tests/query/test_old_duckdb.py looks here.
OLD_DUCKDB := .venv-duckdb-1.4

.PHONY: demo quick test test-lowest lint docs protos

demo: $(DEMO)/.ready
	$(DEMO)/bin/tfdbg-sql demo

quick: SELECTION := -m "not slow"
quick test: TESTED := $(DEV)
test-lowest: TESTED := $(LOWEST)
quick test: $(DEV)/.ready
test-lowest: $(LOWEST)/.ready
test test-lowest: $(OLD_DUCKDB)/.ready
quick test test-lowest:
	@# The tests start many processes, which would each compile the package if they may not cache it.
	$(TESTED)/bin/python -m compileall -q tfdbg_sql
	PATH="$(CURDIR)/$(TESTED)/bin:$$PATH" $(TESTED)/bin/python -m pytest -n 2 --dist worksteal -rs \
		$(SELECTION) $(ARGS)

lint: $(DEV)/.ready
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy

docs: $(DEV)/.ready
	$(DEV)/bin/python -m tools.write_reference
	$(DEV)/bin/python -m tools.write_surface

protos: $(DEV)/.ready
	$(DEV)/bin/python -m grpc_tools.protoc -Iprotos \
		--descriptor_set_out=protos/debug_event.desc debug_event.proto

$(DEMO)/.ready: pyproject.toml
	$(PYTHON) -m venv $(DEMO)
	$(DEMO)/bin/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(DEV)/.ready: pyproject.toml
	$(PYTHON) -m venv $(DEV)
	$(DEV)/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

# The tools of `dev` have no lowest version, and take the newest that fits.
$(LOWEST)/.ready: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet --disable-pip-version-check uv
	$(LOWEST)/bin/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct pyproject.toml \
		$(addprefix --extra=,record pandas remote s3 gcs lake) --output-file $(LOWEST)/lowest.txt
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) -r $(LOWEST)/lowest.txt --editable '.[dev]'
	touch $@

$(OLD_DUCKDB)/.ready: | $(DEV)/.ready
	$(DEV)/bin/python -m pip install --quiet --disable-pip-version-check --upgrade \
		--no-warn-conflicts --target $(OLD_DUCKDB) 'duckdb==1.4.*'
	touch $@
