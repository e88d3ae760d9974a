from immersive.terrain.turns import frame_first, wait_for_turn, worker_pool

LONG_S = 60.0


def test_a_patient_worker_sits_out_the_frame():
    with worker_pool("test") as pool:
        with frame_first(LONG_S):
            turn = pool.submit(wait_for_turn)
            assert pool.submit(turn.done).result() is False
        assert turn.result(LONG_S / 2) is None


def test_a_frame_that_never_ends_does_not_starve_a_worker():
    with worker_pool("test") as pool, frame_first():
        assert pool.submit(wait_for_turn).result(LONG_S) is None
