"""boxes.json, a box a line."""

import xarray as xr

from pipeline import Files, stage

DECIMALS = {"center": 5, "size": 5, "rotation": 8}
# The labels come from fixed lists, so none needs escaping.
LINE = '{{"center":{},"size":{},"rotation":{},"tag":"{}","part":"{}","material":"{}"}}'


@stage(target="boxes")
def boxes_file(emit_boxes: xr.Dataset) -> Files:
    vectors = [(emit_boxes[name].values.round(decimals) + 0.0).tolist() for name, decimals in DECIMALS.items()]
    labels = [emit_boxes[name].values.tolist() for name in ("tag", "part", "material")]
    lines = ",\n".join(map(LINE.format, *vectors, *labels, strict=True)).replace(" ", "")
    return {"boxes.json": f'{{"format":1,"boxes":[\n{lines}\n]}}\n'.encode()}
