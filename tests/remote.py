"""A visitor without a browser: it speaks to its own kernel over the websocket, as the page's widgets do."""

import itertools
import json
import re
import uuid
from urllib.parse import urlsplit

import requests
import websocket
from jupyter_client.session import Session
from jupyter_server.services.kernels.connection.base import deserialize_msg_from_ws_v1, serialize_msg_to_ws_v1


class Remote:
    def __init__(self, link, timeout=180):
        self.http, self.base = requests.Session(), link.partition("?")[0]
        self.http.headers["Authorization"] = "token " + re.search(r"token=(\w+)", link)[1]
        response = self.http.get(link, timeout=timeout)
        response.raise_for_status()
        self.kernel = re.search(r'"kernelId": "([\w-]+)"', response.text)[1]
        address = urlsplit(self.base)._replace(scheme="ws").geturl()
        self.socket = websocket.create_connection(
            f"{address}api/kernels/{self.kernel}/channels?session_id={uuid.uuid4()}",
            header={"Authorization": self.http.headers["Authorization"]},
            subprotocols=["v1.kernel.websocket.jupyter.org"],
            timeout=timeout,
        )
        self.session, self.requests = Session(), itertools.count()
        self.widgets, self.on_custom = {}, lambda widget, message: None
        self.control = uuid.uuid4().hex
        opening = {"comm_id": self.control, "target_name": "jupyter.widget.control", "data": {}}
        self.send("comm_open", opening, {"version": "1.0.0"})
        self.send("comm_msg", {"comm_id": self.control, "data": {"method": "request_states"}})
        self.until(lambda: self.widgets.get("complete"))
        del self.widgets["complete"]

    def send(self, kind, content, metadata=None):
        message = self.session.msg(kind, content, metadata=metadata)
        self.socket.send_binary(serialize_msg_to_ws_v1(message, "shell", self.session.pack))

    def tell(self, widget, **content):
        self.send("comm_msg", {"comm_id": widget, "data": {"method": "custom", "content": content}})

    def set(self, widget, **state):
        self.send("comm_msg", {"comm_id": widget, "data": {"method": "update", "state": state}})

    def receive(self):
        """Read one message and keep `widgets`, the state of every widget, up to date."""
        opcode, frame = self.socket.recv_data(control_frame=True)
        if opcode != websocket.ABNF.OPCODE_BINARY:
            assert opcode != websocket.ABNF.OPCODE_CLOSE, "the server closed the connection"
            return
        header, _, _, content = map(json.loads, deserialize_msg_from_ws_v1(frame)[1][:4])
        assert header["msg_type"] != "error", content
        widget, data = content.get("comm_id"), content.get("data", {})
        if data.get("method") == "update_states":
            self.widgets |= {key: entry["state"] for key, entry in data["states"].items()} | {
                "complete": True
            }
        elif header["msg_type"] == "comm_open" or data.get("method") in ("update", "echo_update"):
            self.widgets.setdefault(widget, {}).update(data["state"])
        elif data.get("method") == "custom":
            self.on_custom(widget, data["content"])

    def until(self, condition):
        while not condition():
            self.receive()

    def close(self):
        self.http.post(f"{self.base}voila/api/shutdown/{self.kernel}", timeout=60).raise_for_status()
        self.socket.close()
        self.http.close()
