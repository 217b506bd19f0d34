import re
import shutil
import subprocess
import sys
import zipapp
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lurie

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/python/fishery.py"

# Maximise −|x − (1, 2)|² − |θ|² subject to x = x/2 + θ, so that θ = (2, 4)/5.
PLUGIN = """
import numpy as np
import lurie
from lurie.plugin import Param, Plugin, Problem
plugin = Plugin("trial")
{head}

@plugin.problem(seed=Param(default=0, type="whole"), goal=Param(type="table_file", optional=True))
def trial(seed, goal):
    print("describing")
    if seed == 13:
        raise lurie.InputError("seed: that one is unlucky")
    goal = np.array([1.0, 2]) if goal is None else goal["at"]
    return Problem(
        states=dict(x=np.zeros(2)), parameters=dict(theta=np.zeros(2)),
        objective=lambda x, theta: -((x - goal) ** 2 + theta**2).sum(),
        f=lambda x, theta: {f}, {more}
    )

plugin.serve()
"""


def solve(f="x / 2 + theta", head="", more="", **options):
    Path("trial.py").write_text(PLUGIN.format(f=f, head=head, more=more))
    return lurie.solve("trial", plugin="trial.py", **options)


def test_the_example_installs_and_has_the_known_answers():
    copy = shutil.copy(EXAMPLE, "fishery.py")
    Path(copy).write_text(re.sub("^#!.*", f"#!{sys.executable}", Path(copy).read_text()))
    assert lurie.run("plugin check", copy)
    assert lurie.run("plugin install", copy)
    # The lasting catch, effort (1 − effort/growth), is largest at half the growth rate.
    assert lurie.solve("harvest", growth=1.5).theta.effort == pytest.approx(0.75, abs=1e-6)
    assert lurie.certify("optimistic", m=1, L=10, beta=0).gap == pytest.approx(1 - 0.95**2, rel=1e-4)


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"head": "import jax.numpy as jnp", "f": "jnp.eye(2) @ x / 2 + theta"},
        {"more": "jacobian=lambda x, theta: [[*(2 * (goal - x)), *(-2 * theta)], [0.5, 0, 1, 0], [0, 0.5, 0, 1]]"},
    ],
)
def test_each_source_of_derivatives(how):
    np.testing.assert_allclose(solve(**how).theta.theta, [0.4, 0.8], atol=1e-7)


def test_a_problem_needs_no_state():
    Path("plain.py").write_text("""
from lurie.plugin import Plugin, Problem
plugin = Plugin("plain")

@plugin.problem()
def plain():
    return Problem(parameters=dict(a=0.0, b=0.0), objective=lambda a, b: -((a - 1) ** 2) - (a + b) ** 2)

plugin.serve()
""")
    theta = lurie.solve("plain", plugin="plain.py").theta
    assert (theta.a, theta.b) == pytest.approx((1, -1), abs=1e-6)


def test_a_frame_reaches_the_plugin_and_its_key_comes_before_a_flag():
    result = solve(goal=pd.DataFrame({"at": [5.0, -5.0]}), seed=3)
    np.testing.assert_allclose(result.theta.theta, [2, -2], atol=1e-7)
    assert result.params.seed == 3


def test_a_table_may_pass_the_usual_limit_of_grpc():
    goal = pd.DataFrame({"at": np.full(600_000, 5.0)})  # 4.8 MB as doubles
    Path("trial.py").write_text(PLUGIN.format(f="x / 2 + theta", head="", more="").replace('"at"]', '"at"][-2:]'))
    np.testing.assert_allclose(lurie.solve("trial", plugin="trial.py", goal=goal).theta.theta, [2, 2], atol=1e-7)


def test_a_refusal_is_bad_input():
    with pytest.raises(lurie.InputError, match=r"^seed: that one is unlucky$"):
        solve(seed=13)


def test_an_exception_shows_its_traceback():
    with pytest.raises(lurie.Failure, match=r'(?s)NameError.*Traceback.*trial\.py", line 17.*x / 2 \+ thetta'):
        solve(f="x / 2 + thetta")


@pytest.mark.parametrize("f", ["(x / 2 + theta).astype('f4')", "(x / 2 + theta).astype('f4').astype('f8')"])
def test_float32_is_named(f):
    with pytest.raises(lurie.Failure, match="float32"):
        solve(f=f)


def test_a_wrong_shape_is_named():
    with pytest.raises(lurie.Failure, match=r"f for x returned the shape \(1,\), and should return \(2,\)"):
        solve(f="x[:1]")


def test_generated_code_under_the_same_name_stays_importable():
    Path("app/lurie/v1").mkdir(parents=True)
    Path("app/lurie/v1/plugin_pb2.py").write_text("print('found')")
    Path("app/__main__.py").write_text("from lurie.v1 import plugin_pb2")
    zipapp.create_archive("app", "app.pyz")
    assert subprocess.check_output([sys.executable, "app.pyz"], text=True) == "found\n"


def test_the_wheel_installs_the_command():
    assert subprocess.check_output([Path(sys.executable).with_name("lurie"), "version"]).startswith(b"lurie ")


def test_the_manual_runs():
    page, names = (ROOT / "docs/python.md").read_text(), {}
    blocks = re.findall(r"^```python(?: file=(\S+))?\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    for file, code in blocks:
        if file:
            Path(file).write_text(code)
        else:
            exec(code, names)
    assert names["catch"].theta.effort == pytest.approx(0.75)
