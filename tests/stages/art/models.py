"""A small glTF model with a buffer and a texture in files of their own."""

import json

import numpy as np
from PIL import Image

CORNERS = np.array([[-0.5, 0, -0.5], [0.5, 0, -0.5], [0.5, 0, 0.5], [-0.5, 0, 0.5], [0, 1, 0]], np.float32)
FACES = np.array([[1, 0, 4], [2, 1, 4], [3, 2, 4], [0, 3, 4]])


def write_pyramid(folder, texture="skin.png", colours=((255, 255, 255),) * 2, scale=1.0):
    """One unit each way. Its face toward +z takes the texture's lower colour, and the others its upper."""
    points = CORNERS[FACES]
    normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
    normals = np.repeat(normals / np.linalg.norm(normals, axis=1, keepdims=True), 3, axis=0)
    uvs = np.repeat([[0.5, 0.25], [0.5, 0.25], [0.5, 0.75], [0.5, 0.25]], 3, axis=0)
    blobs = [np.asarray(each, "<f4").tobytes() for each in (points, normals, uvs)]
    starts = np.cumsum([0, *map(len, blobs)]).tolist()
    accessors = [
        {"bufferView": i, "componentType": 5126, "count": 12, "type": f"VEC{n}"} for i, n in enumerate((3, 3, 2))
    ]
    accessors[0] |= {"min": [-0.5, 0, -0.5], "max": [0.5, 1, 0.5]}
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "scale": [scale] * 3}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": texture.replace(" ", "%20")}],
        "accessors": accessors,
        "bufferViews": [
            {"buffer": 0, "byteOffset": start, "byteLength": len(blob)}
            for start, blob in zip(starts, blobs, strict=False)
        ],
        "buffers": [{"uri": "pyramid.bin", "byteLength": starts[-1]}],
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pyramid.bin").write_bytes(b"".join(blobs))
    if "://" not in texture:
        (folder / texture).parent.mkdir(exist_ok=True)
        Image.fromarray(np.array(colours, np.uint8)[:, None]).save(folder / texture)
    (folder / "pyramid.gltf").write_text(json.dumps(document))
    return folder / "pyramid.gltf"
