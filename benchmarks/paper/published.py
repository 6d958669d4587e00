"""The TC95 figures that the paper prints, in the order of `KEY_POINTS`."""

# Tables 1 and 2, for SIFT, HOG and LBP.
DESCRIPTORS = {
    "aflw": {
        "sift": (0.52, 0.60, 0.55, 0.50, 0.57, 0.42, 0.40),
        "hog": (0.48, 0.51, 0.38, 0.46, 0.56, 0.43, 0.35),
        "lbp": (0.45, 0.43, 0.34, 0.32, 0.34, 0.41, 0.30),
    },
    "helen": {
        "sift": (0.59, 0.68, 0.74, 0.77, 0.55, 0.51, 0.37),
        "hog": (0.70, 0.77, 0.75, 0.60, 0.50, 0.47, 0.29),
        "lbp": (0.40, 0.57, 0.44, 0.27, 0.31, 0.27, 0.27),
    },
}

# Table 3's best combination, with its R² and TC95.
COMBINATIONS = {
    "aflw": (
        ("sift", 0.43, 0.75),
        ("hog+sift", 0.38, 0.62),
        ("sift+lbp", 0.27, 0.59),
        ("hog+sift+lbp", 0.27, 0.61),
        ("sift", -0.05, 0.50),
        ("sift", 0.15, 0.57),
        ("hog+sift", -0.54, 0.35),
    ),
    "helen": (
        ("hog+lbp", 0.39, 0.63),
        ("hog+lbp", 0.54, 0.75),
        ("hog+sift+lbp", 0.68, 0.80),
        ("hog+sift", 0.37, 0.59),
        ("sift+lbp", -0.18, 0.55),
        ("sift", 0.06, 0.45),
        ("sift", -0.60, 0.26),
    ),
}

# Table 2's parameters for the descriptors in Table 3's best combinations on HELEN.
HELEN_BEST = {
    "left_eye": "hog:64:4:4+lbp:32:4:2",
    "right_eye": "hog:64:8:4+lbp:48:4:4",
    "nose": "hog:64:4:8+sift:32:4+lbp:64:4:3",
    "mouth_left": "hog:48:8:4+sift:16:4",
    "mouth_center": "sift:32:4+lbp:64:8:4",
    "mouth_right": "sift:48:4",
    "chin": "sift:32:4",
}
