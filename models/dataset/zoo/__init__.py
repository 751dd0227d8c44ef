"""The program families and their split, which was fixed before any of them was measured."""

from . import audio, contractions, language, networks, recommendation, science, vision
from .builder import Family

SPLITS: dict[str, tuple[Family, ...]] = {
    "train": (
        vision.conv_stack,
        vision.conv_channels_first,
        vision.residual_block,
        vision.separable_conv,
        vision.patch_embedding,
        vision.squeeze_excite,
        vision.unet_decoder,
        vision.pixel_shuffle,
        vision.video_conv,
        language.mlp,
        language.gated_mlp,
        language.attention,
        language.linear_attention,
        language.head_projection,
        language.tied_embedding,
        language.expert_mixture,
        language.scanned_layers,
        language.recurrent,
        audio.wavenet,
        audio.mel_spectrogram,
        recommendation.feature_interaction,
        recommendation.two_tower,
        science.graph_convolution,
        science.diffusion_steps,
        science.covariance,
        contractions.mode_chain,
        contractions.batched_chain,
        contractions.normalized_contraction,
        contractions.unfolding,
        contractions.pair_contraction,
        contractions.tucker,
        contractions.tensor_train,
        contractions.matrix_product_state,
        contractions.axial_mixing,
        contractions.quantum_gates,
        contractions.contraction_loop,
    ),
    "valid": (
        vision.channel_shuffle,
        language.grouped_query_decode,
        language.low_rank_adapter,
        audio.conformer_conv,
        recommendation.cross_network,
        science.newton_schulz,
        contractions.coupled_cluster,
        contractions.monarch,
        contractions.canonical_polyadic,
    ),
    "test": (
        vision.inverted_bottleneck,
        vision.feature_pyramid,
        vision.mixer,
        vision.window_attention,
        language.cross_attention,
        language.lstm,
        audio.speech_encoder,
        recommendation.interest_pooling,
        contractions.triangle_update,
        contractions.spectral_element,
        contractions.integral_transform,
        contractions.outer_product_mean,
    ),
}

NETWORKS: dict[str, tuple[Family, ...]] = {
    "train": (
        networks.small_gpt,
        networks.vision_transformer,
        networks.scanned_decoder,
        networks.small_resnet,
        networks.mobile_network,
        networks.autoencoder,
        networks.wide_and_deep,
        networks.mesh_network,
    ),
    "valid": (networks.plain_convnet, networks.conformer, networks.policy_network),
    "test": (networks.translator, networks.segmentation_unet, networks.expert_model, networks.point_network),
}

CONTRACTION_HEAVY = {
    family.__name__ for members in SPLITS.values() for family in members if family.__module__ == contractions.__name__
}
