"""Reads the trees of a fitted scikit-learn, XGBoost, CatBoost or LightGBM model."""

from typing import Any

from models.core.tree_arrays import LEAF, TreeArrays


def trees_of(model: Any) -> TreeArrays:
    """The model's trees. A model of two classes has one output, about the second class."""
    if type(model).__module__.startswith("lightgbm"):
        dumped = getattr(model, "booster_", model).dump_model()
        return TreeArrays.of([_lightgbm_tree(t["tree_structure"]) for t in dumped["tree_info"]])
    import shap  # Takes seconds to import.

    parsed = shap.TreeExplainer(model).model
    outputs = slice(1, None) if parsed.num_outputs == 2 else slice(None)
    trees = [
        (
            *(tree.children_left, tree.children_right, tree.features, tree.thresholds),
            tree.children_default == tree.children_left,
            tree.node_sample_weight,
            tree.values[:, outputs],
        )
        for tree in parsed.trees
    ]
    return TreeArrays.of(trees, parsed.base_offset[-1], single_precision=True)


def _lightgbm_tree(root: dict[str, Any]) -> list[tuple[Any, ...]]:
    """One LightGBM tree as the arrays of `Nodes`.

    LightGBM reads a missing value as zero if the feature was never missing in training. shap's
    parser overlooks that, so it is not used here.
    """
    nodes, rows = [root], list[tuple[Any, ...]]()
    for node in nodes:
        if "leaf_value" in node:
            rows.append(
                (LEAF, LEAF, 0, 0.0, False, node.get("leaf_count", 1), [node["leaf_value"]])
            )
            continue
        cut, had_gaps = node["threshold"], node["missing_type"] == "NaN"
        missing_goes_left = node["default_left"] if had_gaps else cut >= 0
        split = (node["split_feature"], cut, missing_goes_left, node["internal_count"], [0.0])
        rows.append((len(nodes), len(nodes) + 1, *split))
        nodes += [node["left_child"], node["right_child"]]
    return list(zip(*rows, strict=True))
