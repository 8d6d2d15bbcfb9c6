"""Times Auto-AVSR's MediaPipe path for cropping.py, in an environment that has mediapipe 0.10.21.

Reads one video's path per line, and answers with its frames and CPU seconds.
"""

import sys
import time
from pathlib import Path

import av
import cv2
import numpy as np

sys.path.insert(0, str(Path(sys.argv[1]) / "preparation"))
from detectors.mediapipe.detector import LandmarksDetector
from detectors.mediapipe.video_process import VideoProcess

cv2.setNumThreads(1)
detect, crop = LandmarksDetector(), VideoProcess(convert_gray=False)
for line in sys.stdin:
    started = time.process_time()
    # Auto-AVSR reads through torchvision, which does this with PyAV.
    with av.open(line.rstrip("\n")) as container:
        container.streams.video[0].codec_context.thread_count = 1
        video = np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
    frames = len(crop(video, detect(video)))
    print(frames, time.process_time() - started, flush=True)
