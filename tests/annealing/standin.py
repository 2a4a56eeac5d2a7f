"""A stand-in for D-Wave's Solver API on loopback, with as much of it as Ocean's client uses."""

import base64
import json
import threading
import zlib
from hashlib import md5
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import dimod
import numpy as np
from dwave.cloud.testing import mocks

TOKEN = "made-up-token-1234"


def qpu(name, size, **timing):
    limits = {"annealing_time_range": [0.5, 2000], "problem_run_duration_range": [0, 1e6]}
    parameters = dict.fromkeys(["num_reads", "annealing_time", "auto_scale"], "")
    timing = mocks.qpu_problem_timing_data() | timing
    return mocks.qpu_pegasus_solver_data(
        size, name=name, chip_id=name, problem_timing_data=timing, parameters=parameters, **limits
    )


class Service(ThreadingHTTPServer):
    """`jobs` holds what was submitted. With a `refusal`, every job is turned down."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.jobs, self.refusal, self.parts, self.requests = [], None, {}, 0
        times = [[1, 3.0], [1024, 3.0], [4096, 10.0], [10_000, 40.0]]
        self.solvers = [
            qpu("Large_system", 3),
            qpu("Slow_system", 2, typical_programming_time=60_000),
            mocks.hybrid_bqm_solver_data(name="hybrid_binary_quadratic_model", minimum_time_limit=times),
        ]
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def answer(self, job):
        """Every qubit is up, and every bit of a hybrid job is 1."""
        if self.refusal:
            return {"error_code": 403, "error_msg": self.refusal}
        self.jobs.append(job)
        if job["type"] == "bqm":
            bqm = dimod.BQM.from_file(b"".join(self.parts.values()))
            samples = dimod.SampleSet.from_samples_bqm(dict.fromkeys(bqm.variables, 1), bqm)
            answer = {"format": "bq", "data": samples.to_serializable()}
        else:
            (solver,) = (each for each in self.solvers if each["identity"]["name"] == job["solver"]["name"])
            qubits = np.array(solver["properties"]["qubits"], "<i4")
            used = qubits[~np.isnan(np.frombuffer(base64.b64decode(job["data"]["lin"])))]
            arrays = {"active_variables": used, "solutions": np.packbits(used >= 0), "energies": np.zeros(1)}
            arrays["num_occurrences"] = np.array([job["params"]["num_reads"]], "<i4")
            answer = {name: base64.b64encode(array).decode() for name, array in arrays.items()}
            answer |= {
                "format": "qp",
                "num_variables": int(qubits.max()) + 1,
                "timing": {"qpu_access_time": 7},
            }
        return {"id": f"job-{len(self.jobs)}", "status": "COMPLETED", "type": job["type"], "answer": answer}

    def respond(self, path, body):
        match path.strip("/").split("/"):
            case ["solvers", "remote"]:
                return self.solvers
            case ["solvers", "remote", name]:
                return next((each for each in self.solvers if each["identity"]["name"] == name), None)
            case ["problems"]:
                return [self.answer(job) for job in json.loads(body)]
            case ["bqm", "multipart"]:
                self.parts = {}
                return {"id": "upload"}
            case ["bqm", "multipart", _, "part", number]:
                self.parts[int(number)] = body
                return {}
            case ["bqm", "multipart", _, "status" | "combine"]:
                parts = [
                    {"part_number": n, "checksum": md5(part).hexdigest()} for n, part in self.parts.items()
                ]
                return {"status": "UPLOAD_IN_PROGRESS", "parts": parts}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "deflate":
            body = zlib.decompress(body)
        known = self.headers.get("X-Auth-Token") == TOKEN
        content = self.server.respond(urlsplit(self.path).path, body) if known else None
        data = json.dumps(content).encode()
        self.send_response(401 if not known else 404 if content is None else 200)
        self.send_header("Content-Type", self.headers["Accept"])
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass
