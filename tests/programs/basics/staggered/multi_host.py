"""A client and two worker processes on 127.0.0.1. Usage: multi_host.py DUMP [staggered|together] [BUFFER]"""
import socket
import subprocess
import sys
import time
import tensorflow as tf
if sys.argv[1] == "--worker":
    server = tf.distribute.Server({"worker": sys.argv[3:]}, job_name="worker", task_index=int(sys.argv[2]))
    print("ready", flush=True)
    sys.stdin.read()
    sys.exit()
pause = 0 if sys.argv[2:3] == ["together"] else 1.2
addresses = []
for _ in range(2):
    with socket.socket() as s:
        s.bind(("127.0.0.1", 0))
        addresses.append("127.0.0.1:%d" % s.getsockname()[1])
workers = []
for task in "01":
    workers.append(subprocess.Popen([sys.executable, __file__, "--worker", task] + addresses,
                                    stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    workers[-1].stdout.readline()
tf.compat.v1.disable_eager_execution()
tf.debugging.experimental.enable_dump_debug_info(
    sys.argv[1], tensor_debug_mode="FULL_HEALTH", circular_buffer_size=int((sys.argv[3:] or [-1])[0]))
tf.compat.v1.set_random_seed(0)
results = []
for task in range(2):
    with tf.device("/job:worker/task:%d" % task):
        x = tf.compat.v1.placeholder(tf.float32, [2], name="x%d" % task)
        results.append((x, tf.math.log(tf.abs(x), name="log%d" % task)))
config = tf.compat.v1.ConfigProto()
with tf.compat.v1.Session("grpc://" + addresses[0], config=config) as session:
    if not pause:
        time.sleep(1.01 - time.time() % 1)
    for task, (x, y) in enumerate(results):
        time.sleep(pause)
        for step in range(1000):
            session.run(y, {x: [1.0, 0.0 if (task, step) == (1, 5) else 2.0]})
for worker in workers:
    worker.stdin.close()
    print("worker exit", worker.wait())
