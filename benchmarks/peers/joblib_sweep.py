"""The stages under stock Hydra multirun with joblib.Memory, at joblib's best.

Each item is a call of its own. Results pass by reference, so that no array is hashed or read for a hit, and an
output is written only when it is new.
"""

import functools
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from joblib import Memory
from omegaconf import DictConfig, OmegaConf

from benchmarks.peers import stock_hydra
from benchmarks.peers.stage_table import Made, call, each_input, read_table, tasks_of, values_read, write_output
from pipeline.records import digest_of


@functools.cache
def _table() -> dict[str, Any]:
    return read_table()


@Memory("joblib_cache", verbose=0).cache(ignore=["work"])
def run(name: str, identity: str, work: Any) -> Made:
    return work()


def build(composed: DictConfig) -> None:
    number = HydraConfig.get().job.num
    settled = _table()["jobs"][number]["config"]
    # Hydra composes the config. These are the values that worldbake adds from the surroundings.
    config: Any = OmegaConf.to_container(composed, resolve=True)
    config |= {key: settled[key] for key in ("pins", "export", "report")}
    out = Path("joblib_out", str(number))
    out.mkdir(parents=True, exist_ok=True)
    shelved: dict[str, dict[Any, Any]] = {}
    read = functools.cache(lambda reference: reference.get())
    for name, stage in _table()["stages"].items():
        shelved[name], values = {}, values_read(stage, config)
        for item, inputs in tasks_of(stage, shelved, read):
            upstream = repr(each_input(inputs, lambda reference: reference.args_id))
            identity = digest_of(values, item.key, item.value and item.value[0], upstream)
            work = functools.partial(call, stage, config, item, inputs, read)
            shelved[name][item.key] = run.call_and_shelve(name, identity, work)
        written, made = out / f".{name}", digest_of([each.args_id for each in shelved[name].values()])
        if stage["is_output"] and not (written.exists() and written.read_text() == made):
            for reference in shelved[name].values():
                write_output(out, name, read(reference))
            written.write_text(made)


if __name__ == "__main__":
    from benchmarks.peers import joblib_sweep  # by its own name, under which the launcher's processes can find it

    stock_hydra.main(config_path="pkg://pipeline.conf", config_name="config", version_base=None)(joblib_sweep.build)()
