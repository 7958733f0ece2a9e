GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
NFPM := github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

export CGO_ENABLED := 0
# A tag, with a + for the commits since, so that packages sort after it. Or else the commit's date and hash.
VERSION ?= $(or $(shell git describe --tags --match 'v[0-9]*' 2>/dev/null | sed -E 's/^v//; s/-([0-9]+)-g/+\1.g/'),$(shell git log -1 --date=format:%Y%m%d --format=0.0.0-%cd.g%h 2>/dev/null),0.0.0)
TARGETS ?= linux/amd64 linux/arm64 windows/amd64 windows/arm64 darwin/amd64 darwin/arm64

# Each tool has a folder for its version, so that a new pin takes effect.
tool = .cache/tools/$(notdir $(1))/$(firstword $(subst @, ,$(notdir $(1))))

.PHONY: build run test test-cross test-conda test-apps lint vet dist bench

build:
	@go build -ldflags '-X github.com/clinfo/clinfo/internal/cli.version=$(VERSION)' -o bin/ ./cmd/clinfo

run: build
	@scripts/need.sh run
	@bin/clinfo

test: $(call tool,$(NFPM))
	@scripts/need.sh test
	go test -count=1 ./...
	CGO_ENABLED=1 go test -count=1 -race ./internal/supervise ./internal/probe

test-cross:
	@scripts/need.sh cross
	go test -count=1 -tags cross ./test/cross

test-conda: .cache/conda/loaders .cache/conda/old-cxx
	@scripts/need.sh test
	go test -count=1 -tags conda ./test/conda

test-apps:
	@scripts/need.sh apps
	go test -count=1 -tags apps ./test/apps

.cache/conda/loaders: PACKAGE = ocl-icd cuda-opencl
.cache/conda/old-cxx: PACKAGE = libstdcxx-ng=9.5
.cache/conda/%:
	micromamba create --quiet --yes --prefix '$(abspath $@)' --channel conda-forge $(PACKAGE)

lint: $(call tool,$(GOLANGCI_LINT))
	$< run ./...
	GOOS=windows $< run ./cmd/... ./internal/...

vet:
	go vet -tags cross,conda,apps ./...
	GOOS=windows go vet ./cmd/... ./internal/...
	GOOS=darwin go vet ./cmd/... ./internal/...

dist: $(call tool,$(NFPM))
	rm -rf dist
	go run ./packaging -version '$(VERSION)' -nfpm $< -out dist $(TARGETS)

bench:
	@scripts/need.sh bench
	go test -count=1 -run '^$$' -bench . -benchtime 1x -timeout 30m ./test/bench

$(call tool,$(NFPM)): PACKAGE = $(NFPM)
$(call tool,$(GOLANGCI_LINT)): PACKAGE = $(GOLANGCI_LINT)
.cache/tools/%:
	@echo "Building $(PACKAGE) into .cache" >&2
	@GOBIN='$(abspath $(@D))' go install $(PACKAGE)
