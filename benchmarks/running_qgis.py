"""A QGIS that stays open for `releases.Session`: it runs one algorithm for each line it is sent."""

import json
import sys
import time

sys.path.insert(0, f"{sys.argv[1]}/scripts")

from session import qgis_session

with qgis_session():
    from qgis import processing

    for line in sys.stdin:
        algorithm, parameters = json.loads(line)
        start = time.perf_counter()
        results = processing.run(f"settlementlab:{algorithm}", parameters)
        print(json.dumps([results, time.perf_counter() - start], default=str), flush=True)
