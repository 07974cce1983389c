/** Saving the surface as a picture, and the whole training as a video. */

import { download } from "../lib/dom.js";
import { formatCount } from "../lib/format.js";
import { Refusal } from "../lib/notices.js";
import { token } from "../lib/theme.js";
import { sleep } from "../lib/timing.js";
import { newContext } from "../views/canvas-view.js";
import { SurfaceView } from "../views/surface.js";
import { mainScore } from "./main-score.js";

/** @typedef {import("../lib/api.js").Json} Json */

const [SIDE, MARGIN, CAPTION] = [480, 16, 28];
const [MOST_FRAMES, FRAME_MS, LAST_FRAME_MS] = [120, 40, 1000];
const VIDEO_TYPES = ["video/mp4;codecs=avc1", "video/webm"];

/** @param {Json} frame @param {Json | null} points */
function caption({ epoch, metrics }, points) {
  const { label, text } = mainScore(metrics, points);
  return `Epoch ${formatCount(epoch)} · ${label} ${text}`;
}

/** A canvas that shows any frame as the page's surfaces would. @param {SurfaceView[]} views @param {number} scale */
function easel(views, scale) {
  const scenes = views.map(({ scene }) => ({ ...scene, sketch: null, mark: null }));
  const [width, height] = [MARGIN + scenes.length * (SIDE + MARGIN), SIDE + CAPTION + 2 * MARGIN];
  const context = newContext(width, height, scale);
  /** @param {Json} frame */
  const paint = (frame) => {
    context.fillStyle = token("card");
    context.fillRect(0, 0, width, height);
    context.fillStyle = token("text");
    context.font = `600 15px ${token("font")}`;
    context.fillText(caption(frame, scenes[0]?.points), MARGIN, MARGIN + 14);
    for (const [index, scene] of scenes.entries()) {
      const copy = new SurfaceView({ ...scene, surface: frame.surface });
      context.save();
      context.translate(MARGIN + index * (SIDE + MARGIN), MARGIN + CAPTION);
      copy.paintCopy(context, SIDE);
      context.restore();
      copy.destroy();
    }
  };
  return { canvas: context.canvas, paint };
}

/** @param {SurfaceView[]} views @param {Json} frame */
export function savePicture(views, frame) {
  const { canvas, paint } = easel(views, 3);
  paint(frame);
  canvas.toBlob((blob) => blob && download(blob, `surface-epoch-${frame.epoch}.png`));
}

/**
 * @param {SurfaceView[]} views
 * @param {import("../lib/train-run.js").TrainRun} run
 * @param {(share: number) => void} onProgress
 */
export async function saveAnimation(views, run, onProgress) {
  const mimeType = VIDEO_TYPES.find((type) => MediaRecorder.isTypeSupported(type));
  if (!mimeType) throw new Refusal("This browser cannot record video. Try Chrome or Firefox.");
  const { canvas, paint } = easel(views, 2);
  const [id, last] = [run.job?.id, run.epoch];
  // Most happens early in training, so the frames lie closer together there.
  const epochs = new Set(
    Array.from({ length: MOST_FRAMES + 1 }, (_, i) => Math.round(last * (i / MOST_FRAMES) ** 2)),
  );
  const frames = [];
  for (const epoch of epochs) {
    if (run.job?.id !== id) throw new Refusal("The run changed before its animation was ready.");
    frames.push(await run.frameAt(epoch));
    onProgress(frames.length / epochs.size / 2);
  }
  const recorder = new MediaRecorder(canvas.captureStream(), { mimeType, videoBitsPerSecond: 6e6 });
  /** @type {Promise<Blob>} */
  const video = new Promise((resolve) => {
    recorder.ondataavailable = ({ data }) => resolve(data);
  });
  paint(frames[0]);
  recorder.start();
  const ending = Array(LAST_FRAME_MS / FRAME_MS).fill(frames.at(-1));
  for (const [index, frame] of [...frames, ...ending].entries()) {
    const shown = sleep(FRAME_MS);
    paint(frame);
    onProgress(0.5 + index / (frames.length + ending.length) / 2);
    await shown;
  }
  recorder.stop();
  download(await video, mimeType.includes("mp4") ? "training.mp4" : "training.webm");
}
