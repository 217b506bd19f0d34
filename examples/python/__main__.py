"""A lurie plugin in Python: a first-order method, and a problem given by callbacks.

docs/protocol.md explains each step. ./build packs this file into one executable.
"""
import math
import os
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import grpc
from lurie.v1 import constrained_pb2, firstorder_pb2, plugin_pb2, plugin_pb2_grpc

Param, Method = plugin_pb2.Param, firstorder_pb2.FirstOrderMethod
Problem = constrained_pb2.ConstrainedProblem

METHODS = [
    plugin_pb2.MethodInfo(
        name="optimistic", kind="first-order", summary="gradient descent that also weighs the last gradient",
        rule="x⁺ = x − α((1 + β)∇g(x) − βw)\nw⁺ = ∇g(x)",
        params=[Param(name="m", help="least curvature", above="0"),
                Param(name="L", help="largest curvature", at_least="m"),
                Param(name="alpha", help="step size", default="1/(2*L)", above="0"),
                Param(name="beta", help="optimism", default="1/2", at_least="0")]),
    plugin_pb2.MethodInfo(
        name="harvest", kind="constrained", summary="the fishing effort with the largest lasting catch",
        rule="maximise effort × stock  subject to  stock = stock × exp(growth × (1 − stock) − effort)",
        params=[Param(name="growth", help="growth rate of a small stock", default="1", above="0", below="2")]),
]


def optimistic(m, L, alpha, beta):
    def total(*terms):
        return Method.Sum(terms=[Method.Term(role=role, index=index, coefficient=str(c)) for c, (role, index) in terms])

    x, last, gradient = ("state", 0), ("state", 1), ("input", 0)
    step = Method.Mode(probability="1", states=[
        total((1, x), (-alpha * (1 + beta), gradient), (alpha * beta, last)),
        total((1, gradient))])
    return Method(problem=Method.Problem(smoothness=str(L), least_g=str(m), least_f=str(m)), states=["x", "w"],
                  points=[Method.Point(at=total((1, x)))], inputs=[Method.Input(kind="full")],
                  output=total((1, x)), steps=[Method.Step(modes=[step])])


def harvest(growth):
    """Returns the problem, and the function that stands for a simulator."""
    def season(stock, effort):
        change = math.exp(growth * (1 - stock) - effort)
        return constrained_pb2.CallbackValue(
            objective=effort * stock, gradient=[effort, stock],
            f=[stock * change], jacobian=[(1 - growth * stock) * change, -stock * change])

    return Problem(states=[Problem.Variable(name="stock", shape=[1], initial=[1])],
                   parameters=[Problem.Variable(name="effort", shape=[1], initial=[0])],
                   scale=0.1 * growth, derivatives=Problem.FROM_JACOBIAN), season


class Plugin(plugin_pb2_grpc.PluginServicer):
    def __init__(self):
        self.callbacks = {}

    def List(self, request, context):
        return plugin_pb2.ListResponse(name="python-example", version="1.0.0", methods=METHODS)

    def Describe(self, request, context):
        values = {value.name: Fraction(value.text) for value in request.values}
        if request.method == "optimistic":
            return plugin_pb2.DescribeResponse(first_order=optimistic(**values))
        problem, season = harvest(float(values["growth"]))
        self.callbacks[id(season)] = season
        return plugin_pb2.DescribeResponse(constrained=problem, handle=id(season))

    def Evaluate(self, request, context):
        season = self.callbacks[request.handle]
        values = [season(*point.entries) for point in request.request.points]
        return plugin_pb2.EvaluateResponse(answer=constrained_pb2.CallbackAnswer(values=values))


def serve(plugin):
    """The same for every plugin: listen, shake hands, and leave when the host does."""
    folder, finished = os.environ["PLUGIN_UNIX_SOCKET_DIR"], threading.Event()

    def shutdown(request, context):
        finished.set()
        return b""

    def watch_host():
        os.read(int(os.environ["LURIE_LIFELINE_FD"]), 1)
        finished.set()

    server = grpc.server(ThreadPoolExecutor(), options=[("grpc.max_receive_message_length", 1 << 30)])
    plugin_pb2_grpc.add_PluginServicer_to_server(plugin, server)
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(
        "plugin.GRPCController", {"Shutdown": grpc.unary_unary_rpc_method_handler(shutdown)})])
    server.add_insecure_port(f"unix:{folder}/plugin")
    server.start()
    signal.signal(signal.SIGTERM, lambda *_: finished.set())
    threading.Thread(target=watch_host, daemon=True).start()
    print(f"1|1|unix|{folder}/plugin|grpc", flush=True)
    finished.wait()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    serve(Plugin())
