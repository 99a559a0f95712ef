name: CI

on:
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - name: Allow the user namespaces that bubblewrap needs
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          DIDACTYL_CHROMIUM: /usr/bin/google-chrome
          DIDACTYL_ALL_TESTS: ${{ matrix.node == 24 && '1' || '' }}

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - run: docker build -t didactyl .
      - name: Start it, and reach it from inside and outside
        run: |
          docker run -d --init --name didactyl --health-interval 2s -p 127.0.0.1:8484:8484 didactyl
          timeout 60 sh -c 'until docker inspect -f "{{.State.Health.Status}}" didactyl | grep -x healthy; do sleep 1; done'
          curl --fail http://127.0.0.1:8484/health
          docker exec didactyl didactyl ask /status
