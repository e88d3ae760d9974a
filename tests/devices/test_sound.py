from unittest.mock import Mock

import pytest

from devices.sound import Sound


@pytest.mark.parametrize(("asked", "opened"), [("Headset", 0), ("Headset WASAPI", 1)])
def test_a_device_that_windows_lists_twice_can_be_named(monkeypatch, asked, opened):
    try:
        import sounddevice
    except OSError:
        pytest.skip("PortAudio is not installed")
    interfaces = [{"name": "MME"}, {"name": "Windows WASAPI"}]
    listed = [{"name": "Headset (USB)", "hostapi": i, "max_output_channels": 2} for i in (0, 1)]

    def query_devices(device=None, kind=None):
        return listed if device is None else sounddevice._get_device_id(device, kind, True)

    monkeypatch.setattr(sounddevice, "query_devices", query_devices)
    monkeypatch.setattr(sounddevice, "query_hostapis", interfaces.__getitem__)
    monkeypatch.setattr(sounddevice, "default", Mock(hostapi=0))
    monkeypatch.setattr(sounddevice, "RawOutputStream", stream := Mock())
    Sound().open(asked, listens=False)
    assert query_devices(stream.call_args.kwargs["device"], "output") == opened
