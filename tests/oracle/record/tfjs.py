"""Record tf.avgPool and tf.avgPool3d on TensorFlow.js's pure JavaScript cpu backend.

Needs `node`, with @tensorflow/tfjs on NODE_PATH.
"""

import json
import subprocess

import numpy as np

from . import common

WORKER = """
const tf = require('@tensorflow/tfjs');
tf.enableProdMode();
tf.setBackend('cpu');
console.log(JSON.stringify(tf.version.tfjs));
require('readline').createInterface({input: process.stdin}).on('line', text => {
  const {name, args: a, shape, x, dy} = JSON.parse(text);
  const f = t => tf[name](t, a.filterSize, a.strides, a.pad, a.dimRoundingMode);
  try {
    const t = tf.tensor(x, shape);
    const r = dy ? tf.grad(f)(t, tf.tensor(dy, f(t).shape)) : f(t);
    console.log(JSON.stringify({shape: r.shape, data: Array.from(r.dataSync(), String)}));
  } catch (e) {
    console.log(JSON.stringify({error: e.message}));
  }
});
"""
node = subprocess.Popen(
    ["node", "-e", WORKER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
)


def call(name, args, x, dy=None):
    request = dict(
        name=name,
        args=args,
        shape=x.shape,
        x=common.flat(x),
        dy=None if dy is None else common.flat(dy),
    )
    print(json.dumps(request), file=node.stdin, flush=True)
    reply = json.loads(node.stdout.readline())
    if "error" in reply:
        raise RuntimeError(reply)
    return np.array(reply["data"], "float32").reshape(reply["shape"])


def make_case(rng):
    rank = rng.choice([2, 2, 2, 3, 3])
    shape, _, kernel, stride = common.geometry(rng, rank, True)
    pad = rng.choice(
        ["same", "same", "valid", "number", "number", "pairs" if rank == 2 else "number"]
    )
    if pad == "number":
        pad = rng.choice([0, 1, 1, 2, min(kernel)])
        if rank == 2 and rng.random() < 0.6:
            kernel, stride = [kernel[0]] * 2, [stride[0]] * 2
    elif pad == "pairs":
        pad = [[0, 0]] + [[rng.randint(0, k), rng.randint(0, k)] for k in kernel] + [[0, 0]]
    args = dict(filterSize=kernel, strides=stride, pad=pad)
    if rng.random() < (0.04 if isinstance(pad, str) else 0.75):
        args["dimRoundingMode"] = rng.choice(["floor", "round", "round", "ceil", "ceil"])
    name = "avgPool" if rank == 2 else "avgPool3d"
    return common.record(
        rng,
        "avg_pool",
        "tf." + name,
        args,
        common.layout_name(rank, True),
        common.values(rng, shape),
        lambda x: call(name, args, x),
        lambda x, dy: call(name, args, x, dy),
        RuntimeError,
    )


common.main("tfjs", json.loads(node.stdout.readline()), make_case)
node.stdin.close()
