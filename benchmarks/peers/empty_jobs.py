"""A stock Hydra app whose job does nothing."""

from benchmarks.peers import stock_hydra


@stock_hydra.main(config_path="small", config_name="config", version_base=None)
def main(config: object) -> None:
    pass


if __name__ == "__main__":
    main()
