version: v2
clean: true
plugins:
  - local: protoc-gen-es
    out: connect-web/gen
    opt: [target=js, import_extension=js]
