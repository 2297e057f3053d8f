function show({ repo, user }) {
  return {
    id: repo.id,
    name: repo.name,
    full_name: repo.fullName,
    owner: { login: repo.owner },
    private: repo.private,
    default_branch: repo.defaultBranch,
    permissions: { admin: repo.allows(user, "admin"), push: repo.allows(user, "write"), pull: true },
  };
}

function update(call) {
  if (call.body.name) call.repo.rename(call.body.name);
  return show(call);
}

export const repoRoutes = [
  ["GET", "", "read", show],
  ["PATCH", "", "admin", update],
];
