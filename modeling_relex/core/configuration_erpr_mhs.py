"""The settings of `ErprMhsForJointRE`."""

from .configuration_base import RelexConfig


class ErprMhsConfig(RelexConfig):
    """The switches of Zhao et al.'s model. The defaults are row 6 of their Table 2, but for the additions.

    Args:
        lstm_layers: So many BiLSTM layers replace the encoder's own, above its embeddings. That is row 1.
        fusion: "erpr" (relative positions for entities), "apr" (the same layers without them) or "none".
        num_fusion_layers: How many BERT layers follow the encoder.
        max_relative_distance: δ in equation 5.
        label_embedding_size: The size of a BIO tag's embedding in equation 8.
        selection_size: The hidden size of equation 9.
        grc_weight: λ in equation 14; 0 removes the global relation classifier.
        selection_pairs: Train the selection on "all" pairs of units, as the paper does, or on pairs of "entities".
        restrict_type_pairs: Give a relation only to the entity types that it joined in training. Not in the paper.
        use_distances: Add the distance of a pair, in units and in entities, inside equation 9. Not in the paper.
        use_shapes: Tell the model each unit's letter case and the spaces around it. Not in the paper.
    """

    model_type = "relex-erpr-mhs"

    lstm_layers: int = 0
    fusion: str = "erpr"
    num_fusion_layers: int = 2
    max_relative_distance: int = 4
    label_embedding_size: int = 50
    selection_size: int = 128
    grc_weight: float = 1.0
    head_dropout: float = 0.1
    selection_pairs: str = "entities"
    restrict_type_pairs: bool = True
    use_distances: bool = True
    use_shapes: bool = True

    def check_settings(self) -> None:
        super().check_settings()
        self._require("fusion", self.fusion in ("erpr", "apr", "none"), "erpr, apr or none")
        self._require("selection_pairs", self.selection_pairs in ("all", "entities"), "all or entities")
        for name in ("lstm_layers", "num_fusion_layers", "max_relative_distance", "label_embedding_size", "grc_weight"):
            self._require(name, getattr(self, name) >= 0, "at least 0")


ErprMhsConfig.register_for_auto_class()
