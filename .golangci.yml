version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - misspell
    - nilerr
    - nilnesserr
    - nolintlint
    - reassign
    - rowserrcheck
    - unconvert
    - wastedassign
  exclusions:
    rules:
      # A deferred Close only cleans up. A Close that can lose data is called directly, and checked.
      - linters: [errcheck]
        source: ^\s*defer [\w.]+\.Close\(\)
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        # A top-level folder imports only those after it in this order:
        # testcluster, ops, gateway, actors, slices, storage, dtx, sql.
        ops:
          files: ["${config-path}/ops/**"]
          deny:
            - { pkg: troupe/testcluster/, desc: testcluster is above ops }
        gateway:
          files: ["${config-path}/gateway/**"]
          deny:
            - { pkg: troupe/testcluster/, desc: testcluster is above gateway }
            - { pkg: troupe/ops/, desc: ops is above gateway }
        actors:
          files: ["${config-path}/actors/**"]
          deny:
            - { pkg: troupe/testcluster/, desc: testcluster is above actors }
            - { pkg: troupe/ops/, desc: ops is above actors }
            - { pkg: troupe/gateway/, desc: gateway is above actors }
        slices:
          files: ["${config-path}/slices/**"]
          deny:
            - { pkg: troupe/testcluster/, desc: testcluster is above slices }
            - { pkg: troupe/ops/, desc: ops is above slices }
            - { pkg: troupe/gateway/, desc: gateway is above slices }
            - { pkg: troupe/actors/, desc: actors is above slices }
        storage:
          files: ["${config-path}/storage/**"]
          deny:
            - { pkg: troupe/testcluster/, desc: testcluster is above storage }
            - { pkg: troupe/ops/, desc: ops is above storage }
            - { pkg: troupe/gateway/, desc: gateway is above storage }
            - { pkg: troupe/actors/, desc: actors is above storage }
            - { pkg: troupe/slices/, desc: slices is above storage }
        dtx:
          files: ["${config-path}/dtx/**"]
          deny:
            - { pkg: troupe/testcluster/, desc: testcluster is above dtx }
            - { pkg: troupe/ops/, desc: ops is above dtx }
            - { pkg: troupe/gateway/, desc: gateway is above dtx }
            - { pkg: troupe/actors/, desc: actors is above dtx }
            - { pkg: troupe/slices/, desc: slices is above dtx }
            - { pkg: troupe/storage/, desc: storage is above dtx }
        sql:
          files: ["${config-path}/sql/**"]
          deny:
            - { pkg: troupe/testcluster/, desc: testcluster is above sql }
            - { pkg: troupe/ops/, desc: ops is above sql }
            - { pkg: troupe/gateway/, desc: gateway is above sql }
            - { pkg: troupe/actors/, desc: actors is above sql }
            - { pkg: troupe/slices/, desc: slices is above sql }
            - { pkg: troupe/storage/, desc: storage is above sql }
            - { pkg: troupe/dtx/, desc: dtx is above sql }

        # Each of these libraries has one home.
        pgproto3:
          files: [$all, "!${config-path}/gateway/pgwire/**"]
          deny:
            - { pkg: github.com/jackc/pgproto3, desc: only gateway/pgwire may import it }
        badger:
          files: [$all, "!${config-path}/storage/kv/**"]
          deny:
            - { pkg: github.com/dgraph-io/badger, desc: only storage/kv may import it }
        nats:
          files: [$all, "!${config-path}/actors/bus/**"]
          deny:
            - { pkg: github.com/nats-io/, desc: only actors/bus may import it }
        protoactor:
          files: [$all, "!${config-path}/actors/**"]
          deny:
            - { pkg: github.com/asynkron/protoactor-go, desc: only actors may import it }
        parquet:
          files: [$all, "!${config-path}/storage/external/parquet/**"]
          deny:
            - { pkg: github.com/parquet-go/, desc: only storage/external/parquet may import it }
        minio:
          files: [$all, "!${config-path}/storage/external/source/**", "!$test"]
          deny:
            - { pkg: github.com/minio/minio-go, desc: only storage/external/source may import it }
        duckdb:
          files: [$all, "!${config-path}/testcluster/bench/**"]
          deny:
            - { pkg: github.com/duckdb/, desc: only testcluster/bench may import it }
            - { pkg: go.duckdb.org/, desc: only testcluster/bench may import it }

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
