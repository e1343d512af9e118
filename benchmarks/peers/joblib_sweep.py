"""The stages under stock Hydra multirun with joblib.Memory, at joblib's best.

Results pass by reference, so that no array is hashed or read for a hit, and an output is written only when it is new.
"""

import functools
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from joblib import Memory
from omegaconf import DictConfig, OmegaConf

from benchmarks.peers import stock_hydra
from benchmarks.peers.stage_table import call, read_table, write_output
from pipeline.config.parameters import lookup

STAGES = read_table()["stages"]


@Memory("joblib_cache", verbose=0).cache(ignore=["config", "result_of"])
def run(name: str, values: list, upstream: list[str], config: Any, result_of: Any) -> Any:
    return call(STAGES[name], config, result_of)


@stock_hydra.main(config_path="pkg://pipeline.conf", config_name="config", version_base=None)
def main(composed: DictConfig) -> None:
    composed.pins = None  # what worldbake makes of `auto` where there is no such file
    config = OmegaConf.to_container(composed, resolve=True)
    out = Path("joblib_out", str(HydraConfig.get().job.num))
    out.mkdir(parents=True, exist_ok=True)
    shelved: dict[str, Any] = {}
    result_of = functools.cache(lambda name: shelved[name].get())
    for name, stage in STAGES.items():
        values = [lookup(config, key) for key, _ in stage["bindings"]]
        upstream = [shelved[each].args_id for each in stage["needs"]]
        shelved[name] = run.call_and_shelve(name, values, upstream, config, result_of)
        written = out / f".{name}"
        if stage["is_output"] and not (written.exists() and written.read_text() == shelved[name].args_id):
            write_output(out, name, result_of(name))
            written.write_text(shelved[name].args_id)


if __name__ == "__main__":
    main()
