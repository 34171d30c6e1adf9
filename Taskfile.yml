version: "3"

tasks:
  build:
    desc: Build the troupe binary, guided by the profile
    cmds:
      - go build -pgo troupe.pgo -o troupe .

  test:
    desc: Run the tests (task test -- -run Commit)
    cmds:
      - go test ./... {{.CLI_ARGS}}

  lint:
    desc: Run go vet and golangci-lint on the product and the benchmark
    cmds:
      - go vet ./...
      - golangci-lint run
      - go vet -C testcluster/bench ./...
      - cd testcluster/bench && golangci-lint run

  bench:
    desc: Time TPC-H against DuckDB and on three hosts, checking the answers, and pgbench against PostgreSQL (task bench -- -sf 0.1 -queries 1,9)
    cmds:
      # Built, then run from here, so that relative paths in the arguments start at the root.
      - go build -C testcluster/bench -o ../../bin/troupe-bench .
      - bin/troupe-bench {{.CLI_ARGS}}
