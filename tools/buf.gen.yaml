version: v2
plugins:
  - local: [go, tool, -modfile=tools/protoc.mod, protoc-gen-go]
    out: .
    opt: module=github.com/lurie-toolbox/lurie
  - local: [go, tool, -modfile=tools/protoc.mod, protoc-gen-go-grpc]
    out: .
    opt: module=github.com/lurie-toolbox/lurie
