module tidegate.test/baseline

go 1.26.0

require github.com/open-telemetry/opamp-go v0.25.0

require (
	github.com/gorilla/websocket v1.5.3 // indirect
	google.golang.org/protobuf v1.36.11 // indirect
)
