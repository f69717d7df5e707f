"""Records models of models.py, each into a folder of its own, unless that is there.

usage: record_models.py FOLDER MODEL[,CHANGE]...[,N]...    A number only tells repeats apart.
"""

import sys
from pathlib import Path

import models

from tfdbg_sql.record.session import Session
from tfdbg_sql.record.settings import Settings

for name in sys.argv[2:]:
    if not (dump := Path(sys.argv[1]) / name).exists():
        model, *changes = name.split(",")
        dump.mkdir(parents=True)
        session = Session(Settings(str(dump.resolve()), watch="watch" in changes))
        session.start()
        models.train(model, changes, 40 if "long" in changes else 2)
        session.stop()
