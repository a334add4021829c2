"""Talks to a test's coordinator directly, to say what the command line never would."""

import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import grpc
from conftest import ROOT


def load_messages():
    sources = [*ROOT.glob("proto/*.proto"), ROOT / "proto/rpc/service.proto"]
    with tempfile.TemporaryDirectory() as out:
        subprocess.run(["protoc", f"-I{ROOT}", f"--python_out={out}", *sources], check=True)
        sys.path.insert(0, out)
        names = [".".join(s.relative_to(ROOT).with_suffix("").parts) + "_pb2" for s in sources]
        modules = [importlib.import_module(name) for name in names]
        sys.path.remove(out)
    found = {n: getattr(m, n) for m in modules for n in m.DESCRIPTOR.message_types_by_name}
    return SimpleNamespace(**found), modules[-1].DESCRIPTOR.services_by_name


pb, SERVICES = load_messages()
METHODS = {m.name: m for service in SERVICES.values() for m in service.methods}


class Wire:
    def __init__(self, access, token=None, agent="test", options=None):
        access = json.loads(Path(access).read_text())
        options = {
            "grpc.ssl_target_name_override": access["server_name"],
            "grpc.primary_user_agent": agent,
            "grpc.enable_http_proxy": 0,
            "grpc.use_local_subchannel_pool": 1,
            **(options or {}),
        }
        credentials = grpc.ssl_channel_credentials(access["authority"].encode())
        self.channel = grpc.secure_channel(access["address"], credentials, list(options.items()))
        token = access["token"] if token is None else token
        self.headers = [("authorization", f"Bearer {token}")] if token else []

    def raw(self, path, requests):
        """Every kind of call looks the same on the wire: a stream of bytes each way."""
        return self.channel.stream_stream(path)(iter(requests), metadata=self.headers, timeout=60)

    def stream(self, name, requests):
        method = METHODS[name]
        path = f"/{method.containing_service.full_name}/{name}"
        replies = self.raw(path, (request.SerializeToString() for request in requests))
        return map(getattr(pb, method.output_type.name).FromString, replies)

    def call(self, name, *requests):
        return list(self.stream(name, requests))

    def code(self, name, *requests):
        try:
            self.call(name, *requests)
        except grpc.RpcError as error:
            return error.code().name
        return "OK"
