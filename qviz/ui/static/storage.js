// The browser side of storage.py.

const isOurs = (key) => key?.startsWith("qviz-");
const slotsAt = (keys) => Object.fromEntries(keys.map((key) => [key, localStorage.getItem(key)]));

function allSlots() {
  try {
    return slotsAt(Object.keys(localStorage).filter(isOurs));
  } catch {
    return {}; // the browser's settings forbid storage
  }
}

// A widget's message queues behind the cell that waits for it. A comm on a subshell of its own does not.
async function sendToBusyKernel(kernel, target, data) {
  const comm = kernel.createComm(target);
  comm.commsOverSubshells = "perComm";
  await comm.subshellStarted;
  await comm.open(data).done;
  comm.close();
}

function initialize({ model, signal }) {
  const [kernel, target, slots] = [model.widget_manager?.kernel, model.get("waiting_at"), allSlots()];
  if (target && kernel?.supportsSubshells) sendToBusyKernel(kernel, target, slots);
  model.send({ type: "hello", slots });
  // Other tabs' events are trusted. This page's own changes have reached the kernel already.
  const isForeign = ({ isTrusted, owner }) => isTrusted || (owner && owner !== model.get("owner"));
  const report = (event) => isForeign(event) && isOurs(event.key) && model.send({ type: "changed", slots: slotsAt([event.key]) });
  addEventListener("storage", report, { signal });
  return listen(model, {
    put({ slots }) {
      try {
        for (const [key, text] of Object.entries(slots)) {
          if (text === null) localStorage.removeItem(key);
          else localStorage.setItem(key, text);
        }
      } catch {
        model.send({ type: "full" });
      }
    },
  });
}

export default { initialize };
