"""No kind of layer is left to the generic kernel, or to one whose work grows with the window."""

import pytest
from cliffs import estimate, random_layers
from probe import FULL, H100, MALI, PROFILES, SEED, choose_for

CHECKED = sorted(PROFILES.glob("*.json")) if FULL else [H100, MALI]


@pytest.mark.parametrize("binding", ["specialised", "runtime"])
@pytest.mark.parametrize("profile", CHECKED, ids=lambda path: path.stem)
def test_no_random_layer_falls_to_the_generic_kernel(profile, binding):
    for layer in random_layers(60, f"{SEED} {profile.stem} {binding}"):
        try:
            choice = choose_for(*layer, f"--profile={profile}", f"--binding={binding}")
        except RuntimeError as refusal:
            assert "has no 64-bit integers" in str(refusal)
            continue
        assert choice.variant.startswith("gpu_"), (layer, choice.reason)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("mode", ["reflect", "replicate"])
def test_the_gradient_of_a_small_padded_window_takes_one_launch(mode, channels):
    words = [f"--shape=12x192x640x{channels}", "--channels-last", "--kernel=3", "--stride=1"]
    words += ["--pad=1", f"--padding-mode={mode}", "--backward", f"--profile={H100}"]
    choice = choose_for(*words)
    assert choice.variant in ("gpu_direct", "gpu_staged")
    assert choice.launches == 1


@pytest.mark.parametrize(
    "more",
    [
        [],
        ["--dilation=2"],
        ["--backward", "--stride=2"],
        ["--backward", "--padding-mode=reflect"],
        ["--backward", "--padding-mode=replicate"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("shape, window", [("1x64x1000000", 1001), ("1x4x8192x8192", 301)])
def test_ten_times_the_window_is_not_twice_the_estimate(shape, window, more):
    words = [f"--shape={shape}", "--channels-first", "--divisor=exclude_pad", *more]
    words += ["--stride=1"] * ("--stride=2" not in more)
    short, long = (
        estimate([*words, f"--kernel={taps}", f"--pad={taps // 2}"], H100)[0]
        for taps in (window, 10 * window)
    )
    assert long < 2 * short
