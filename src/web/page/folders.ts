// A folder that was chosen or dropped, as the names of the files in it.

/** Each is opened only when it is needed. */
export type Folder = Map<string, () => Promise<Blob>>;

export type Dropped = { name: string; file: File } | { name: string; folder: Promise<Folder> };

declare global {
  interface DataTransferItem {
    getAsFileSystemHandle?(): Promise<FileSystemHandle | null>;
  }
}

export function chosenFolder(files: FileList): { name: string; folder: Folder } {
  const folder: Folder = new Map();
  for (const file of files) folder.set(file.webkitRelativePath, async () => file);
  return { name: files[0]?.webkitRelativePath.split("/")[0] ?? "", folder };
}

async function walkHandle(
  directory: FileSystemDirectoryHandle,
  path: string,
  folder: Folder,
): Promise<Folder> {
  for await (const [name, handle] of directory.entries()) {
    if (handle.kind === "file") folder.set(path + name, () => handle.getFile());
    else await walkHandle(handle, `${path}${name}/`, folder);
  }
  return folder;
}

async function walkEntry(
  directory: FileSystemDirectoryEntry,
  path: string,
  folder: Folder,
): Promise<Folder> {
  const reader = directory.createReader();
  const next = () =>
    new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
  for (let entries = await next(); entries.length > 0; entries = await next()) {
    for (const entry of entries) {
      const open = () =>
        new Promise<File>((resolve, reject) =>
          (entry as FileSystemFileEntry).file(resolve, reject),
        );
      if (entry.isFile) folder.set(path + entry.name, open);
      else await walkEntry(entry as FileSystemDirectoryEntry, `${path}${entry.name}/`, folder);
    }
  }
  return folder;
}

/** Call it during the event. On a page from disk, Chromium lists a folder only by its handle. */
export function dropped(transfer: DataTransfer): Dropped[] {
  return [...transfer.items].flatMap((item): Dropped[] => {
    const file = item.getAsFile();
    const entry = item.webkitGetAsEntry();
    if (!entry?.isDirectory) return file ? [{ name: file.name, file }] : [];
    const folder =
      item
        .getAsFileSystemHandle?.()
        .then((handle) => walkHandle(handle as FileSystemDirectoryHandle, "", new Map())) ??
      walkEntry(entry as FileSystemDirectoryEntry, "", new Map());
    return [{ name: entry.name, folder }];
  });
}
