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
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/tabtrain
          key: parts-${{ hashFiles('pysrc/tabtrain/builder/parts.toml') }}
      - run: python3 build.py test
      - run: python3 build.py --full
      - name: Try pandas and matplotlib in the site that will be deployed
        run: .venv/bin/pytest tests/browser/test_console_libraries.py
        env:
          TABTRAIN_SITE: dist
      - uses: actions/upload-pages-artifact@v3
        with:
          path: dist

  other-browsers:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        browser: [firefox, webkit]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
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
        uses: actions/deploy-pages@v4
