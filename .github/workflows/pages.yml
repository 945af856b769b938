name: Test and deploy

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/cache@v5
        with:
          path: ~/.cache/tabtrain
          key: parts-${{ hashFiles('pysrc/tabtrain/downloads/parts.toml') }}
      - run: python3 build.py test
      - name: Build with pandas and matplotlib, and try them
        id: full
        continue-on-error: true # Pyodide's distribution must not hold up a deployment
        timeout-minutes: 10
        run: |
          python3 build.py --full
          TABTRAIN_SITE=dist .venv/bin/pytest tests/browser/test_console_libraries.py
      - name: Build without them
        if: steps.full.outcome != 'success'
        run: |
          echo "::warning::The site is deployed without pandas and matplotlib."
          python3 build.py --lean
      - name: Warn of missing picture networks
        run: | # a site credits exactly the weights that it has
          for network in $(sed -n 's|.*"pkg:huggingface/\(.*\)@.*|\1|p' pysrc/tabtrain/downloads/parts.toml); do
            grep -qF "$network" dist/licences.txt ||
              echo "::warning::The site is deployed without the picture network $network. Run the workflow again."
          done
      - uses: actions/upload-pages-artifact@v5
        with:
          path: dist
          include-hidden-files: true # .nojekyll

  other-browsers:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        browser: [firefox, webkit]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python3 build.py test --browser ${{ matrix.browser }}

  deploy:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
