"""`landsure detect`: the faces of one photo, with checked landmarks."""

import argparse
import math

from landsure.cli.options import add_verdict_options, chosen_checker
from landsure.cli.output import print_json, refuse_overwrite
from landsure.detectors import BoxDetector, DlibHog, DlibPredictor, YuNet
from landsure.detectors.dlib import DEBIAN_MODEL
from landsure.fallback import Detection, default_ladder, detect, paper_ladder
from landsure.images import read_image
from landsure.layouts import KEY_POINTS

EXAMPLE = "landsure detect photo.jpg --draw checked.png"

_LADDERS = {"default": default_ladder, "paper": paper_ladder}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photo", help="the image; results refer to it as a viewer shows it")
    parser.add_argument("--max-faces", type=int, metavar="N", help="stop once N faces are ok")
    parser.add_argument(
        "--ladder",
        choices=list(_LADDERS),
        default="default",
        help="'paper' is Steger et al.'s sweep for one face (default: any number, at any angle)",
    )
    boxes = parser.add_mutually_exclusive_group()
    boxes.add_argument("--yunet", metavar="MODEL.onnx", help="find boxes with YuNet, not Haar")
    boxes.add_argument("--dlib-hog", action="store_true", help="find boxes with dlib, not Haar")
    parser.add_argument(
        "--dlib-predictor",
        nargs="?",
        const=DEBIAN_MODEL,
        metavar="MODEL.dat",
        help="find points with dlib, not the built-in locator (without a file: Debian's model)",
    )
    add_verdict_options(parser)
    parser.add_argument("--draw", metavar="OUT.png", help="write the photo with the checked points")
    parser.add_argument("--json", action="store_true", help="print the list of faces as JSON")


def _box_detector(args: argparse.Namespace) -> BoxDetector | None:
    if args.yunet:
        return YuNet(args.yunet)
    return DlibHog() if args.dlib_hog else None


def _print_faces(faces: list[Detection]) -> None:
    for number, face in enumerate(faces, start=1):
        print(
            f"face {number}: {'ok' if face.report.ok else 'flagged'}, "
            f"confidence {face.report.confidence:.2f}, angle {round(face.angle)}, "
            f"box {' '.join(f'{edge:.0f}' for edge in face.box)}, found by {face.stage}"
        )
        for name, (x, y) in zip(KEY_POINTS, face.key_points, strict=True):
            if not math.isnan(x):
                print(f"  {name:<13}{x:8.1f}{y:8.1f}")
    print(f"stages run: {', '.join(faces[0].attempts)}" if faces else "no face found")


def run(args: argparse.Namespace) -> int:
    if args.draw:
        refuse_overwrite(args.draw, args.photo, args.model, args.yunet, args.dlib_predictor)
    image = read_image(args.photo)
    points = DlibPredictor(args.dlib_predictor) if args.dlib_predictor else None
    faces = detect(
        image,
        max_faces=args.max_faces,
        ladder=_LADDERS[args.ladder](_box_detector(args), points),
        checker=chosen_checker(args),
        tolerance=args.tolerance,
        threshold=args.threshold,
    )
    if args.draw:
        from landsure.drawing import draw, save_picture

        save_picture(draw(image, [(face.key_points, face.report) for face in faces]), args.draw)
    if args.json:
        print_json([face.to_dict() for face in faces])
    else:
        _print_faces(faces)
    return 0 if all(face.report.ok for face in faces) else 1
