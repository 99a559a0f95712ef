packages:
  - packages/*
  - apps/*
  - examples
  - bench
  - interop
  - .ci/checks

catalog:
  "@cashu/cashu-ts": ^4.13.0
  "@exodus/bytes": ^1.16.0
  # The minor versions that nostr-tools pins, so that the bundles hold one copy of each.
  "@noble/ciphers": ~2.1.1
  "@noble/curves": ~2.0.1
  "@noble/hashes": ~2.0.1
  "@scure/base": ~2.0.0
  "@scure/bip39": ~2.0.1
  chrono-node: ^2.9.0
  cron-parser: ^5.10.7
  diff: ^10.0.1
  eventsource-parser: ^3.0.6
  fastest-levenshtein: ^1.0.16
  ipaddr.js: ^2.2.0
  libsql: ^0.5.29
  light-bolt11-decoder: ^3.2.0
  luxon: ^3.7.1
  minisearch: ^7.2.0
  nostr-tools: ^2.26.1
  quick-lru: ^7.1.0
  stemmer: ^2.0.1
  tiny-secp256k1: ^2.2.5
  ws: ^8.23.4
  yaml: ^2.8.1
  zod: ^4.6.7

ignoredBuiltDependencies:
  - esbuild

overrides:
  # The tests' outside relay needs no compiler this way.
  "@nostr-relay/event-repository-sqlite>better-sqlite3": npm:libsql@^0.5.29

packageExtensions:
  "@nostr-relay/common":
    dependencies:
      "@noble/hashes": ^1.8.0
