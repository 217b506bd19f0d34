package main

import (
	"context"
	"encoding/base64"
	"log"
	"os"
	"strings"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
)

// serveRecorded stands in for a plugin that was built with an earlier release, and shares no code with today's SDK. Each
// line of the file that its argument names is a call, its request and its reply, as they once crossed the socket.
func serveRecorded() {
	recording, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	replay := func(_ any, stream grpc.ServerStream) error {
		var message emptypb.Empty // it keeps the bytes of every field, as it knows none
		if err := stream.RecvMsg(&message); err != nil {
			return err
		}
		call, _ := grpc.MethodFromServerStream(stream)
		asked := call + "," + base64.StdEncoding.EncodeToString(message.ProtoReflect().GetUnknown()) + ","
		for line := range strings.FieldsSeq(string(recording)) {
			if text, found := strings.CutPrefix(line, asked); found {
				reply, err := base64.StdEncoding.DecodeString(text)
				if err != nil {
					return err
				}
				message.ProtoReflect().SetUnknown(reply)
				return stream.SendMsg(&message)
			}
		}
		return status.Error(codes.Unimplemented, "never recorded: "+asked)
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: plugin.HandshakeConfig{ProtocolVersion: 1, MagicCookieKey: "LURIE_PLUGIN_COOKIE", MagicCookieValue: "lurie"},
		Plugins:         plugin.PluginSet{"lurie": noService{}},
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.UnknownServiceHandler(replay))...)
		},
	})
}

// A noService registers nothing, so that every call goes to the handler for unknown ones.
type noService struct{ plugin.NetRPCUnsupportedPlugin }

func (noService) GRPCServer(*plugin.GRPCBroker, *grpc.Server) error { return nil }

func (noService) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return noService{}, nil
}
