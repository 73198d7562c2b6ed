PYTHON ?= python3
BIN := .venv/bin

.PHONY: bench demo test test-agents release-check lint format clean

demo: .venv/installed
	@mkdir -p build
	$(BIN)/python examples/sample_runs.py > build/sample-runs.jsonl
	$(BIN)/turnstate compare build/sample-runs.jsonl --budget 12000

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist worksteal --ignore tests/test_install.py --ignore tests/agents $(ARGS)

# Runs other people's agents, each in a network namespace.
# It needs Linux, `unshare`, `ip` and Node.
test-agents: build/agents/installed build/npm/installed
	build/agents/bin/pytest --confcutdir tests/agents tests/agents $(ARGS)

# Builds the package and installs it afresh, once for each extra. It is slow and needs an index.
release-check: .venv/installed-dev
	$(BIN)/pytest -n 2 tests/test_install.py $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src examples
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: build/bench/installed
	build/bench/bin/python -m benchmarks.turn --folder build $(ARGS)
	build/bench/bin/python -m benchmarks.large_budget

clean:
	rm -rf .venv build dist

# The demo installs only what a user would, so that it starts in seconds.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

# The tests need four frameworks, which uv installs in a fraction of pip's time.
.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode --editable '.[dev]'
	@touch $@

# The other stores bring many packages, which must not leak into the tests' environment.
build/bench/installed: pyproject.toml benchmarks/turn/requirements.txt
	$(PYTHON) -m venv build/bench
	build/bench/bin/pip install --quiet --disable-pip-version-check --editable . \
		--requirement benchmarks/turn/requirements.txt
	@touch $@

build/agents/installed: pyproject.toml tests/agents/requirements.txt
	$(PYTHON) -m venv build/agents
	build/agents/bin/pip install --quiet --disable-pip-version-check uv
	build/agents/bin/uv pip install --quiet --python build/agents --compile-bytecode \
		--editable '.[proxy]' --requirement tests/agents/requirements.txt
	@touch $@

build/npm/installed: tests/agents/package.json
	@mkdir -p build/npm
	cp $< build/npm
	npm install --prefix build/npm --no-package-lock --no-audit --no-fund --loglevel error
	@touch $@
